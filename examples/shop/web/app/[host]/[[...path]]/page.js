// A real shop has a page for each route, and reads its own data there.
export default async function Page({ params }) {
  const { path = [] } = await params;
  return (
    <main>
      <h1>Tea shop: /{path.join("/")}</h1>
      <a href="/">Home</a>
    </main>
  );
}
