"""Offer the user's last changes again, wherever they fit."""
