/** The headers by which a server knows the Python SDK. */
export const SDK = { "user-agent": "OpenAPI-Generator/1.2.0/python" };
