// `sslmode` as libpq means it. Left to itself, `pg` verifies the certificate in every mode, and never falls back.

/** The modes that libpq tries in turn. */
const ATTEMPTS: Record<string, string[]> = {
  disable: ["disable"],
  allow: ["disable", "require"],
  prefer: ["require", "disable"],
  require: ["require"],
  "verify-ca": ["verify-ca"],
  "verify-full": ["verify-full"],
};

/** The URLs to try in turn, each of which `pg` reads as libpq would. */
export function urlsToTry(url: string): string[] {
  const [base, query] = url.split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  const rootCertificate = parameters.get("sslrootcert") ?? Deno.env.get("PGSSLROOTCERT");
  const mode = parameters.get("sslmode") ?? Deno.env.get("PGSSLMODE") ??
    (rootCertificate === "system" ? "verify-full" : "prefer");
  // These are `pg`'s own ways to ask for TLS.
  if (parameters.has("ssl") || mode === "no-verify") return [url];
  if (!Object.hasOwn(ATTEMPTS, mode)) throw new Error(`sslmode must be one of ${Object.keys(ATTEMPTS).join(", ")}`);

  parameters.delete("sslrootcert");
  if (rootCertificate && rootCertificate !== "system") parameters.set("sslrootcert", rootCertificate);
  parameters.set("uselibpqcompat", "true");
  return ATTEMPTS[mode].map((attempt) => {
    parameters.set("sslmode", attempt);
    return `${base}?${parameters}`;
  });
}
