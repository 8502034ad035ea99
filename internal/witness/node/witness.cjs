// Proofgate's witness in Node.
"use strict";

try {
  require("./start.cjs");
} catch {
  // This Node has no inspector, or no permission to use it. The program runs unwatched.
}
for (const file of Object.keys(require.cache)) if (file.includes("/proofgate-witness/")) delete require.cache[file];
