import * as z from "zod/v4";

// The page's policy forbids `eval`, which Zod would otherwise try as its first schema is made.
z.config({ jitless: true });
