"""The container of AVIF and HEIC files, as far as their decoders do not report it."""
