"""`greenroom flow`: building flows, and authoring one."""
