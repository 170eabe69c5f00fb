export const metadata = { alternates: { canonical: "https://www.example.com/blog/hello" } };

export default function Post() {
  return (
    <main>
      <h1>Hello from the blog</h1>
      <a href="/">To the shop</a>
    </main>
  );
}
