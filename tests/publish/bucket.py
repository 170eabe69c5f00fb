"""A bucket, read and damaged through a client of its own."""

import secrets

from tests.publish.shop import shard_paths


class Bucket:
    def __init__(self, server):
        self.client, self.name = server.client(), f"site-{secrets.token_hex(4)}"
        self.client.create_bucket(Bucket=self.name)
        self.out = f"s3://{self.name}/www"

    def call(self, action, path, **options):
        return getattr(self.client, action)(Bucket=self.name, Key=f"www/public{path}", **options)

    def read(self, path):
        return self.call("get_object", path)["Body"].read()

    def keys(self, prefix="www/"):
        found = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix).get("Contents", [])
        return {each["Key"].removeprefix(prefix) for each in found}

    def live(self):
        return {path: self.read(path) for path in ("/sitemap.xml", *shard_paths(self.read("/sitemap.xml")))}

    def stored(self, key):
        return self.client.get_object(Bucket=self.name, Key=f"www/{key}")["Body"].read()

    def write(self, key, data, keep_metadata=False):
        """None deletes the object."""
        place = {"Bucket": self.name, "Key": f"www/{key}"}
        if data is None:
            self.client.delete_object(**place)
        else:
            metadata = self.client.head_object(**place)["Metadata"] if keep_metadata else {}
            self.client.put_object(**place, Body=data, Metadata=metadata)
