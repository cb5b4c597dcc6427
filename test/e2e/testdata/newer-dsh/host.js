// Gives the connection service of DSH 0.1.0-rc.8 the `admit` method of later versions, with a cookie as the credential.
export const inject = ["connection"];

export function apply(ctx) {
  ctx.connection.admit = ({ headers }) =>
    headers.cookie?.includes("owner=yes") ? { peer: { principal: { kind: "owner" } } } : { rejection: 401 };
  ctx.provide("newerDSH", true);
}
