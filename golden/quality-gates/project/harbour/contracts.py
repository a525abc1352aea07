from pydantic import BaseModel, Field


class Berth(BaseModel):
    """Look a berth up."""

    depth: float = Field(description="In metres.", json_schema_extra={"x-mcp-header": "Depth"})
