// What openapi-typescript makes of the document, at its default options, is usable by itself.

import type { paths } from "../dist/schema.js";

type Bodies = paths["/v1/blits"]["post"]["requestBody"]["content"];

const batch: Bodies["application/json"] = {
  commands: [{ op: "blit", src: { image: "$photo" }, dst: { image: "img_1" } }],
};
const form: Bodies["multipart/form-data"] = { batch, photo: new Blob() };
