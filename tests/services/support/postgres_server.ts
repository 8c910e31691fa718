import assert from "node:assert/strict";
import { join } from "node:path";
import { freePort } from "../../support/loopback.ts";
import { createDatabase } from "../../support/postgres.ts";

/** PostgreSQL refuses to run as root. */
const ACCOUNT = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** A real PostgreSQL on loopback, from the programs in `POSTGRES_BIN` (which .ci/postgres.sh installs). */
export class PostgresServer {
  readonly folder = Deno.makeTempDirSync({ dir: "/tmp", prefix: "everkeep-postgres-" });
  readonly #port = freePort();
  readonly url = `postgres://everkeep@127.0.0.1:${this.#port}/postgres`;

  /** `settings` are lines of postgresql.conf. */
  static async start(...settings: string[]) {
    const server = new PostgresServer();
    const { folder } = server;
    if (ACCOUNT) Deno.chownSync(folder, ACCOUNT.uid, ACCOUNT.gid);
    // A locale that sorts unlike bytes, as most real databases have.
    const locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"];
    await server.#run("initdb", "--username=everkeep", "--auth=trust", "--encoding=UTF8", "--no-sync", ...locale);
    const own = [`port = ${server.#port}`, "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"];
    Deno.writeTextFileSync(join(folder, "postgresql.conf"), [...own, ...settings, ""].join("\n"), { append: true });
    await server.resume();
    return server;
  }

  get pid() {
    return parseInt(Deno.readTextFileSync(join(this.folder, "postmaster.pid")));
  }

  /** Makes it take TLS connections only, with a self-signed certificate for `localhost`. Returns that certificate's path. */
  async requireTls() {
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
    const args = [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-keyout",
      "server.key",
      "-out",
      "server.crt",
      ...subject,
    ];
    assert.ok((await new Deno.Command("openssl", { args, cwd: this.folder, ...ACCOUNT }).output()).success);
    Deno.writeTextFileSync(join(this.folder, "postgresql.conf"), "ssl = on\n", { append: true });
    Deno.writeTextFileSync(join(this.folder, "pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n");
    await this.crash();
    await this.resume();
    return join(this.folder, "server.crt");
  }

  createDatabase() {
    return createDatabase(this.url);
  }

  /** Stops as a crash would: no checkpoint, and no goodbye to clients. */
  crash() {
    return this.#run("pg_ctl", "stop", "--mode=immediate");
  }

  /** Pauses every process of the server until disposed. Connections stay open, and nothing answers. */
  hang() {
    const postmaster = this.pid;
    Deno.kill(postmaster, "SIGSTOP");
    // While their parent is paused, none of these can appear or be reaped.
    const children = childrenOf(postmaster);
    for (const pid of children) Deno.kill(pid, "SIGSTOP");
    return { [Symbol.dispose]: () => [...children, postmaster].forEach((pid) => Deno.kill(pid, "SIGCONT")) };
  }

  resume() {
    return this.#run("pg_ctl", "start", "--wait", `--log=${join(this.folder, "server.log")}`);
  }

  async [Symbol.asyncDispose]() {
    await this.crash().catch(() => {});
    await Deno.remove(this.folder, { recursive: true });
  }

  async #run(program: string, ...args: string[]) {
    const folder = Deno.env.get("POSTGRES_BIN");
    assert.ok(folder, "POSTGRES_BIN is not set; run `source .ci/postgres.sh` first");
    const options = { args, cwd: this.folder, env: { PGDATA: this.folder }, ...ACCOUNT };
    const { success, stderr } = await new Deno.Command(join(folder, program), options).output();
    assert.ok(success, `${program} failed: ${new TextDecoder().decode(stderr)}`);
  }
}

function childrenOf(parent: number) {
  const parentOf = (pid: number) => {
    try {
      return Number(/^PPid:\s+(\d+)/m.exec(Deno.readTextFileSync(`/proc/${pid}/status`))![1]);
    } catch {
      return null;
    }
  };
  return [...Deno.readDirSync("/proc")].map(({ name }) => Number(name)).filter((pid) =>
    pid && parentOf(pid) === parent
  );
}
