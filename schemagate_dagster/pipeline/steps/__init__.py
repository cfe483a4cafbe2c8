"""The way of a file: `receive`, `staging`, `judge`, `propose`, `publish`. No step calls a later one."""
