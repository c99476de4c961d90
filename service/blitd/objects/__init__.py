"""Reads the objects of stores, which are folders and S3 buckets."""
