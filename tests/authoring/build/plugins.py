"""Plugins that live in memory, and what building one of their flows says."""

import json
from pathlib import Path
from textwrap import dedent

from greenroom.app.building.folders import build_from_folder
from greenroom.core.limits import Limits
from greenroom.store.files.held_folder import HeldFolder

API = """
openapi: 3.0.3
servers: [{url: "https://api.shop.example/v1"}]
security: [{key: []}]
paths:
  /orders:
    get:
      operationId: list_orders
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
      responses:
        "200":
          content:
            application/json:
              schema:
                properties:
                  orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next_cursor: {type: string, nullable: true}
        default:
          content: {application/json: {schema: {properties: {fault: {type: string}}}}}
    post:
      operationId: place_order
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses: {"201": {$ref: "#/components/responses/Order"}}
  /orders/{id}:
    parameters: [{name: id, in: path, schema: {type: integer}}]
    get:
      operationId: get_order
      responses: {"200": {$ref: "#/components/responses/Order"}}
    delete:
      operationId: drop_order
      responses: {"204": {description: Gone}}
  /ping:
    get: {operationId: ping, security: [], responses: {"200": {description: Alive}}}
  /notes:
    get:
      operationId: notes
      responses: {"200": {content: {text/plain: {schema: {type: object}}}}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  responses:
    Order: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  schemas:
    Status: {type: string, enum: [open, shipped]}
    Stored: {properties: {id: {type: integer, readOnly: true}}}
    Order:
      allOf:
        - $ref: "#/components/schemas/Stored"
        - required: [total]
          properties:
            total: {type: number}
            status: {$ref: "#/components/schemas/Status"}
            parent: {$ref: "#/components/schemas/Order"}
            tags: {type: object, additionalProperties: {type: string}}
            extra: {properties: {colour: {type: string}}, additionalProperties: true}
            parcel: {discriminator: {propertyName: kind}, properties: {kind: {type: string}}}
            lines:
              type: array
              items: {required: [sku], properties: {sku: {type: string}, count: {type: integer}}}
            payment:
              oneOf:
                - {required: [card], properties: {card: {type: string}}}
                - {required: [iban], properties: {iban: {type: string}}}
"""
TOOLS = "sources:\n  shop: {openapi: openapi/shop.yaml, credentials: {key: SHOP_KEY}}\n"
SHOP = {"tools.yaml": TOOLS, "openapi/shop.yaml": API}


def built(flow, files=None, **options):
    """Of the flow `it`, beside the shop. A file may be given as text or as data."""
    every = SHOP | (files or {}) | {"flows/it.yaml": flow}
    texts = {
        name: dedent(one).lstrip("\n") if isinstance(one, str) else json.dumps(one)
        for name, one in every.items()
    }
    folder = HeldFolder(Path("plugin"), Limits(), texts)
    return build_from_folder(folder, Limits(), "it", **{"draw": False} | options)


def report_of(flow, files=None):
    report = built(flow, files).report
    assert report.errors == []
    return report


def said(found):
    return [f"{one.code} {one}".replace("flows/it.yaml:", "") for one in found]


def mistakes(flow, files=None):
    return said(report_of(flow, files).failures)
