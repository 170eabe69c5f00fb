"""The facade that joins rules, policy, sources, building, publishing and auditing."""
