// The page's entry point inside a `<lake-glass>`.

import "./frame.ts";
import "./page.ts";
