"""The dashboard in real Chromium. scripts/check-dashboard runs it."""
