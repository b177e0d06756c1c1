# yaml-language-server: $schema=target/schemas/project.json
name: bike_hire
adapter: duckdb
connection:
  path: bike_hire.duckdb
seeds:
  - seeds/demo.sql
