#!/usr/bin/env node
import { addon } from "./native.js";

process.exitCode = addon.command(process.argv.slice(2));
