import { getDecision, getMetadata } from "sitecanon-next";

export async function generateMetadata() {
  return { title: "Tea shop", ...(await getMetadata()) };
}

export default async function Layout({ children }) {
  const decision = await getDecision();
  return (
    <html lang={decision?.locale ?? "en"}>
      <body>{children}</body>
    </html>
  );
}
