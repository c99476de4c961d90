"""DDS and KTX2 files."""
