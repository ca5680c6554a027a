"""The commands that fetch, install, update and publish packs."""
