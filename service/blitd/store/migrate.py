"""Brings the tables up to this version."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from blitd.model.errors import StartupError
from blitd.store.database import Database


def migrate(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", "blitd.store:migrations")
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with database.writing() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
        if found is not None and found not in known:
            raise StartupError(
                f"the handle table has format {found}, from a newer blitd; "
                f"this one reads up to {known[0]}. Upgrade blitd to open it."
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
