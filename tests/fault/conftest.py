import pytest

pytest.register_assert_rewrite("harness", "cases", "trial")


def pytest_addoption(parser):
    parser.addoption("--every-call", action="store_true",
                     help="fail every allocation in turn, and not only one from each site")


def pytest_configure(config):
    config.addinivalue_line("markers", "variant: another way through a job that has a case")


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{report.head_line:50} {name}: {value}")
