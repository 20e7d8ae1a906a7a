"""Hypothesis tests and confidence intervals for arrays of scores and tables of counts."""

from skcompare.stats._auc import DeLongResult, delong
from skcompare.stats._base import Interval, Result
from skcompare.stats._diebold_mariano import diebold_mariano
from skcompare.stats._five_by_two import five_by_two_f, five_by_two_t
from skcompare.stats._friedman import FriedmanResult, friedman
from skcompare.stats._mcnemar import McNemarResult, Table, mcnemar
from skcompare.stats._mcnemar_power import mcnemar_power
from skcompare.stats._multiple_comparisons import adjust_pvalues
from skcompare.stats._omnibus import Omnibus, cochran_q
from skcompare.stats._paired_t import corrected_t, paired_t
from skcompare.stats._proportion_interval import proportion_interval
from skcompare.stats._two_proportions import two_proportions
from skcompare.stats._wilcoxon import wilcoxon

__all__ = [
    "DeLongResult",
    "FriedmanResult",
    "Interval",
    "McNemarResult",
    "Omnibus",
    "Result",
    "Table",
    "adjust_pvalues",
    "cochran_q",
    "corrected_t",
    "delong",
    "diebold_mariano",
    "five_by_two_f",
    "five_by_two_t",
    "friedman",
    "mcnemar",
    "mcnemar_power",
    "paired_t",
    "proportion_interval",
    "two_proportions",
    "wilcoxon",
]
