import { env } from "node:process";

/** The server that with-servers started. */
export const server = {
  host: "127.0.0.1",
  port: Number(env.TEST_PORT),
  password: env.TEST_PASSWORD,
};

export const SCORE_AND_RANK = `
  redis.call('ZINCRBY', KEYS[1], ARGV[1], ARGV[2])
  return redis.call('ZREVRANK', KEYS[1], ARGV[2]) + 1`;

export async function untilAClientBlocks(redis) {
  while (!(await redis.info("clients")).includes("blocked_clients:1"));
}
