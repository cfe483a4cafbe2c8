"""The way of a file: `receive`, `staging`, `judge`, `publish`, `propose`. No step calls a later one."""
