// The pages that the rules do not know. They are the same on every host.
export const metadata = { title: "Tea shop" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
