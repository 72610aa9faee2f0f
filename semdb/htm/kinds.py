"""Every kind of part. Importing one registers it."""

from semdb.htm.decoding.reader import MemoryReader
from semdb.htm.decoding.rules import MemoryRules
from semdb.htm.encoders.base import Encoder
from semdb.htm.encoders.categories import CategoryEncoder
from semdb.htm.encoders.dates import DateEncoder
from semdb.htm.encoders.numbers import CyclicEncoder, DeltaEncoder, HashScalarEncoder, LogEncoder, ScalarEncoder
from semdb.htm.encoders.records import RecordEncoder
from semdb.htm.encoders.space import CoordinateEncoder, MovementEncoder
from semdb.htm.encoders.words import WordEncoder
from semdb.htm.likelihood import AnomalyLikelihood
from semdb.htm.memory import Segment, TemporalMemory
from semdb.htm.part import Part
from semdb.htm.pipeline import Pipeline
from semdb.htm.pooler import SpatialPooler
from semdb.htm.predictors import Classifier, NumberPredictor, Predictor, SymbolPredictor
from semdb.htm.sdr import SDR

__all__ = [
    "SDR",
    "AnomalyLikelihood",
    "CategoryEncoder",
    "Classifier",
    "CoordinateEncoder",
    "CyclicEncoder",
    "DateEncoder",
    "DeltaEncoder",
    "Encoder",
    "HashScalarEncoder",
    "LogEncoder",
    "MemoryReader",
    "MemoryRules",
    "MovementEncoder",
    "NumberPredictor",
    "Part",
    "Pipeline",
    "Predictor",
    "RecordEncoder",
    "ScalarEncoder",
    "Segment",
    "SpatialPooler",
    "SymbolPredictor",
    "TemporalMemory",
    "WordEncoder",
]
