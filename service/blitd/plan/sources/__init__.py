"""Images that are read where they lie: which parts of them a request needs."""
