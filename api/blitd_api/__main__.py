from blitd_api.cli import app

app(prog_name="blitd")
