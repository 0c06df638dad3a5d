// Builds the addon and compiles the TypeScript into dist/. It needs cargo, and no installed package.

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));

const build = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
const messages = execFileSync("cargo", build, { stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity });
/** @type {{ target?: { name: string }, filenames?: string[] }[]} */
const artifacts = JSON.parse(`[${messages.toString().trim().replaceAll("\n", ",")}]`);
const library = artifacts
  .flatMap(({ target, filenames = [] }) => (target?.name === "threadline_node" ? filenames : []))
  .find((file) => /\.(so|dylib|dll)$/.test(file));
if (!library) throw new Error("cargo built no library");

const addon = `dist/threadline.${process.platform}-${process.arch}.node`;
mkdirSync("dist", { recursive: true });
// Writing over a library that a running process has loaded would crash that process.
rmSync(addon, { force: true });
copyFileSync(library, addon);

const { typescript } = JSON.parse(readFileSync("../package.json", "utf8")).devDependencies;
// A global install passes its own settings down, and they would make `npm exec` look in the wrong place.
const env = { ...process.env, npm_config_global: "false", npm_config_dry_run: "false" };
execSync(`npm exec --yes --package typescript@${typescript} -- tsc --noCheck`, { env, stdio: ["ignore", 2, 2] });
