// The rules know nothing of /api/, so its requests arrive as they were sent.
export async function GET(request, { params }) {
  return Response.json(await params);
}

export { GET as POST };
