import { createMemoryBackend, MemoryStore } from "./memory-backend.ts";
import { bucketContract } from "../ports/bucket-contract.ts";
import { storeContract } from "../ports/store-contract.ts";

bucketContract(createMemoryBackend);
storeContract((clock) => new MemoryStore(clock));
