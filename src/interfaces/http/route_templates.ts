/** Finds the route that a path belongs to, whatever the method, as `/api/v2/tasks/{task_id}`. */
export function templateFinder(routes: { path: string }[]): (path: string) => string | undefined {
  const routerPaths = routes.map(({ path }) => path);
  const fixed = new Set(routerPaths.filter((path) => !/[:*]/.test(path)));
  const patterns = [...new Set(routerPaths).difference(fixed)].map((path) => ({
    template: path.replace(/:(\w+)/g, "{$1}"),
    pattern: new RegExp(`^${path.replace(/:\w+/g, "[^/]+").replaceAll("*", ".*")}$`),
  }));
  return (path) => fixed.has(path) ? path : patterns.find(({ pattern }) => pattern.test(path))?.template;
}
