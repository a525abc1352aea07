"""Hold each call to its contracts: JSON into the input type, the output type into JSON."""

from dockyard.runtime.core.contracts.arguments import ArgumentsReader
from dockyard.runtime.core.contracts.results import ResultWriter, Written
from dockyard.runtime.core.contracts.violations import ContractViolation

__all__ = ["ArgumentsReader", "ContractViolation", "ResultWriter", "Written"]
