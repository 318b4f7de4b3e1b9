# The 25 co-occurrence features of the Image Biomarker Standardisation Initiative. It counts gray
# levels from 1 and entropies in bits, where the statistics count from 0 and in nats.
#
# Zwanenburg, Leger, Vallieres and Lock, "Image biomarker standardisation initiative",
# arXiv:1612.07003.

from libc.math cimport M_LOG2E, expm1, sqrt

cimport texture_features as classic
from texture_features cimport Statistics, evaluate

cdef enum IbsiFeature:  # In the order of IBSI_FEATURES in fastclust/kernels/texture.py.
    JOINT_MAX, JOINT_AVG, JOINT_VAR, JOINT_ENTR, DIFF_AVG, DIFF_VAR, DIFF_ENTR
    SUM_AVG, SUM_VAR, SUM_ENTR, SECOND_MOMENT, CONTRAST, DISSIMILARITY
    INV_DIFF, INV_DIFF_NORM, INV_DIFF_MOM, INV_DIFF_MOM_NORM, INV_VAR
    CORR, AUTO_CORR, CLUST_TEND, CLUST_SHADE, CLUST_PROM, INFO_CORR1, INFO_CORR2

cdef struct IbsiStatistics:  # What the standard needs beyond `Statistics`.
    double maximum, shade, prominence, inverse_variance
    double inverse_difference, normalized_difference, normalized_moment


cdef inline double evaluate_ibsi(
    int feature, const Statistics* s, const IbsiStatistics* more
) noexcept nogil:
    cdef double mean = s.sum_average / 2 + 1, information
    if feature == JOINT_MAX:
        return more.maximum
    elif feature == JOINT_AVG:
        return mean
    elif feature == JOINT_VAR:
        return evaluate(classic.VARIANCE, s)
    elif feature == JOINT_ENTR:
        return evaluate(classic.ENTROPY, s) * M_LOG2E
    elif feature == DIFF_AVG or feature == DISSIMILARITY:
        return s.dissimilarity
    elif feature == DIFF_VAR:
        return evaluate(classic.DIFFERENCE_VARIANCE, s)
    elif feature == DIFF_ENTR:
        return evaluate(classic.DIFFERENCE_ENTROPY, s) * M_LOG2E
    elif feature == SUM_AVG:
        return 2 * mean
    elif feature == SUM_VAR or feature == CLUST_TEND:
        return s.sum_variance
    elif feature == SUM_ENTR:
        return evaluate(classic.SUM_ENTROPY, s) * M_LOG2E
    elif feature == SECOND_MOMENT:
        return s.second_moment
    elif feature == CONTRAST:
        return s.contrast
    elif feature == INV_DIFF:
        return more.inverse_difference
    elif feature == INV_DIFF_NORM:
        return more.normalized_difference
    elif feature == INV_DIFF_MOM:
        return s.homogeneity
    elif feature == INV_DIFF_MOM_NORM:
        return more.normalized_moment
    elif feature == INV_VAR:
        return more.inverse_variance
    elif feature == CORR:
        return evaluate(classic.CORRELATION, s)
    elif feature == AUTO_CORR:
        return (s.sum_variance - s.contrast) / 4 + mean * mean
    elif feature == CLUST_SHADE:
        return more.shade
    elif feature == CLUST_PROM:
        return more.prominence
    elif feature == INFO_CORR1:
        return evaluate(classic.INFORMATION_1, s)
    else:
        information = -evaluate(classic.INFORMATION_1, s) * s.level_entropy * M_LOG2E
        return sqrt(-expm1(-2 * information)) if information > 0 else 0
