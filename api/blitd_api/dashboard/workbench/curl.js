// The curl command that sends a batch.

import { urlOf } from "../api.js";
import { currentKey } from "../key.js";

/** Between single quotes a POSIX shell takes everything as it is, but for the quote itself. */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Within -F, curl gives meaning to commas and semicolons unless a name has quotes of its own. */
const formFile = (name) => `@"./${name.replace(/["\\]/g, "\\$&")}"`;

/**
 * `files` maps part names to files. The key is left to the shell's BLITD_KEY. Only a whole answer
 * replaces `output`, and an error's text goes to the terminal.
 */
export function curlCommand({ text, files = [], asJob, output }) {
  const names = [...files].map(([, file]) => file.name);
  // One folder cannot hold two files of one name, and curl must not send the first for both.
  const parts = [...files].map(([part, { name }], index) =>
    `-F ${quoted(`${part}=${formFile(names.indexOf(name) < index ? `${part}-${name}` : name)}`)}`);
  const partial = !asJob && output && `${output}.part`;
  return [
    `curl --fail-with-body ${quoted(urlOf("v1/blits").href)}`,
    currentKey() && '-H "Authorization: Bearer $BLITD_KEY"',
    asJob && "-H 'Prefer: respond-async'",
    partial && `-o ${partial}`,
    ...parts,
    parts.length ? `--form-string ${quoted(`batch=${text}`)}` : `--data-raw ${quoted(text)}`,
    partial && `&& mv ${partial} ${output}`,
    partial && `|| { cat ${partial} >&2 2>/dev/null; rm -f ${partial}; false; }`,
  ].filter(Boolean).join(" \\\n  ");
}
