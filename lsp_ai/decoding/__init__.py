"""Token healing and token choice, for any engine that can name the likeliest tokens after some others."""
