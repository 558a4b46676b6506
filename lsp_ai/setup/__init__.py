"""Print, install and check the configuration of each editor. Each module has `text`, `files` and `check`."""
