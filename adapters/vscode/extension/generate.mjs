// Writes the API's types from generated/gateway.json, which `python -m gateway.app.describe` prints.
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const { openapi } = JSON.parse(readFileSync("generated/gateway.json", "utf8"));
writeFileSync("generated/api.d.ts", astToString(await openapiTS(openapi)));
