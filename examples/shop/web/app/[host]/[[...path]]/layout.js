import { getDecision, getMetadata, getStaticParams } from "sitecanon-next";

// The products are prerendered. Any other page is rendered at its first request, and then cached too.
export function generateStaticParams() {
  return getStaticParams("/[host]/[[...path]]", { section: "product" });
}

export async function generateMetadata({ params }) {
  "use cache";
  return { title: "Tea shop", ...(await getMetadata("/[host]/[[...path]]", params)) };
}

export default async function Layout({ children, params }) {
  const decision = await decide(await params);
  return (
    <html lang={decision?.locale ?? "en"}>
      <body>
        {children}
        <Languages alternates={decision?.alternates ?? {}} />
      </body>
    </html>
  );
}

// The decision is null during a fault.
async function decide(params) {
  "use cache";
  return getDecision("/[host]/[[...path]]", params);
}

function Languages({ alternates }) {
  const versions = Object.entries(alternates).filter(([code]) => code !== "x-default");
  return (
    <nav>
      {versions.map(([code, url]) => (
        <p key={code}>
          <a href={url}>{code}</a>
        </p>
      ))}
    </nav>
  );
}
