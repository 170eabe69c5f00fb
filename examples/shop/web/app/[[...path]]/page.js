import { getDecision } from "sitecanon-next";

// A real shop has a page for each route, and reads its own data there. The decision is null during a fault.
export default async function Page({ params }) {
  const { path = [] } = await params;
  const decision = await getDecision();
  return (
    <main>
      <h1>Tea shop: /{path.join("/")}</h1>
      <p>The route is {decision?.route ?? "not known"}.</p>
      <nav>
        <a href="/">Home</a>
        {Object.entries(decision?.alternates ?? {}).map(([code, url]) => (
          <p key={code}>
            <a href={url}>{code}</a>
          </p>
        ))}
      </nav>
    </main>
  );
}
