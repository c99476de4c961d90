// The curl command that does what the batch editor does.

import { urlOf } from "../api.js";
import { currentKey } from "../key.js";

/** Between single quotes a POSIX shell takes everything as it is, but for the quote itself. */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Within -F, curl gives meaning to commas and semicolons unless a name has quotes of its own. */
const formFile = (name) => `@"./${name.replace(/["\\]/g, "\\$&")}"`;

/** `files` maps part names to files. The key is left to the shell's BLITD_KEY. */
export function curlCommand({ text, files, asJob, output }) {
  const parts = [...files].map(([part, file]) => `-F ${quoted(`${part}=${formFile(file.name)}`)}`);
  return [
    `curl --fail-with-body ${quoted(urlOf("v1/blits").href)}`,
    currentKey() && '-H "Authorization: Bearer $BLITD_KEY"',
    asJob && "-H 'Prefer: respond-async'",
    !asJob && output && `-o ${output}`,
    ...parts,
    parts.length ? `--form-string ${quoted(`batch=${text}`)}` : `--data-raw ${quoted(text)}`,
  ].filter(Boolean).join(" \\\n  ");
}
