"""Writes the service's OpenAPI document, from which the client's types are generated."""

import json
from pathlib import Path

from blitd.settings import Settings
from blitd_api.app import create_app

app = create_app(Settings.model_construct(), is_stopping=lambda: False)
Path(__file__).with_name("openapi.json").write_text(json.dumps(app.openapi()))
