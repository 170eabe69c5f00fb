export default function Gone() {
  return <h1>We no longer sell this</h1>;
}
