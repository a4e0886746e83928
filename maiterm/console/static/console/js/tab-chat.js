// The tab page's chat and keys.

import { followChat } from "./chat.js";
import { refresh } from "./live.js";

const keepAtEnd = followChat(document.getElementById("dock"), refresh);
document.addEventListener("refreshed", keepAtEnd);
keepAtEnd();
