// A program's batch as a curl command, and as programs for the two clients.

import { urlOf } from "../api.js";
import { curlCommand } from "../workbench/curl.js";
import { Verbatim, pretty } from "../workbench/json.js";

const OUTPUT = "result.png";
const address = () => JSON.stringify(urlOf(".").href.replace(/\/$/, ""));

function python({ temps, commands, result: { image, as, ...look } }) {
  const operand = ({ image, extent }) => (image.startsWith("$")
    ? image.slice(1)
    : `client.images.get("${image}")${extent ? `.box((0, 0, 0), (${extent.join(", ")}))` : ""}`);
  const literal = (it) => {
    if (typeof it === "boolean") return it ? "True" : "False";
    if (it.table) return `Table(${literal(it.table)})`;
    if (it.texture) return `batch.texture(${operand(it.texture)}, ${literal(it.texture.sampler)})`;
    if (Array.isArray(it)) return `[${it.map(literal).join(", ")}]`;
    return it.image ? operand(it) : pretty(it, " ");
  };
  const keywords = (fields) =>
    Object.entries(fields).map(([name, it]) => `, ${name}=${literal(it)}`).join("");
  const step = ({ op, src, dst, code, args, ...options }) => {
    if (op === "blit") return `batch.blit(${operand(src)}, ${operand(dst)}${keywords(options)})`;
    if (!args) return `batch.compute(${JSON.stringify(code)}, ${operand(dst)})`;
    return [
      "batch.compute(CODE, out, {",
      ...Object.entries(args).map(([name, it]) => `    "${name}": ${literal(it)},`),
      "})",
    ].join("\n    ");
  };
  const { code, args } = commands.at(-1);
  const hasTable = Object.values(args).some((it) => it.table);
  return [
    `from blitd_client import Batch, Client${hasTable ? ", Table" : ""}\n`,
    `CODE = """\\\n${code.replace(/\\|"(?="|$)/g, "\\$&")}"""\n`,
    [
      `with Client(${address()}) as client:`,
      "batch = Batch()",
      ...Object.entries(temps).map(([name, { format, width, height, ...shape }]) =>
        `${name} = batch.temp("${format}", ${width}, ${height}${keywords(shape)})`),
      ...commands.map(step),
      `client.run(batch.result(out, "${as}"${keywords(look)})).save("${OUTPUT}")\n`,
    ].join("\n    "),
  ].join("\n");
}

/** JavaScript would send 2.0 as 2, which is an int. An argument's only verbatim text is floats. */
function withFloats(argument) {
  if (argument.table) return { table: withFloats(argument.table) };
  if (Array.isArray(argument)) return new Verbatim(`${pretty(argument, " ")}.map(float)`);
  return argument instanceof Verbatim ? new Verbatim(`float(${argument.text})`) : argument;
}

function javascript({ temps, commands, result }) {
  const program = commands.at(-1);
  const args = Object.fromEntries(
    Object.entries(program.args).map(([name, it]) => [name, withFloats(it)]));
  const named = [...commands.slice(0, -1), { ...program, code: new Verbatim("code"), args }];
  return [
    'import { writeFile } from "node:fs/promises";',
    'import { Client, float } from "blitd-client";\n',
    `const code = \`${program.code.replace(/[\\`]|\$(?=\{)/g, "\\$&")}\`;\n`,
    `const client = new Client({ url: ${address()}, key: process.env.BLITD_KEY });`,
    `const result = await client.run(${pretty({ temps, commands: named, result })});`,
    `await writeFile("${OUTPUT}", result.bytes);\n`,
  ].join("\n");
}

export const LANGUAGES = {
  curl: (batch) => curlCommand({ text: pretty(batch), output: OUTPUT }),
  Python: python,
  JavaScript: javascript,
};
