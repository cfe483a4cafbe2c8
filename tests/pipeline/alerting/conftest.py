from tests.alerts.conftest import hook, host_log, onboarded, quiet_shop, shop  # noqa: F401
