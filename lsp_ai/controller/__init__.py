"""The path of a key, from the editor to the screen. Start at `controller.py`."""
