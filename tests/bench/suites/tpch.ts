// The 22 TPC-H queries.

import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { options } from "../options.ts";
import { timeWorkload } from "../workload.ts";

export function tpch(): Promise<void> {
  const folder = join(options.lakes, "tpch-queries");
  const query = (file: string): [string, string] => [parse(file).name, readFileSync(join(folder, file), "utf8")];
  return timeWorkload({
    name: "tpch",
    title: "TPC-H",
    lake: async () => ({ served: "tpch", folder: join(options.lakes, "tpch") }),
    queries: Object.fromEntries(readdirSync(folder).sort().map(query)),
    targets: { repeated: 2, eachRepeated: 0.8, compressed: 1.3, cli: 1.2 },
  });
}
