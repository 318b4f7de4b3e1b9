# Every texture feature, from the few statistics of a symmetric matrix that determine them all.
#
# Haralick, Shanmugam and Dinstein (1973), "Textural features for image classification", IEEE
# Transactions on Systems, Man, and Cybernetics 3(6).

from libc.math cimport exp, sqrt

cdef enum Feature:  # In the order of TEXTURE_FEATURES in fastclust/kernels/texture.py.
    ASM, CONTRAST, CORRELATION, VARIANCE, HOMOGENEITY, SUM_AVERAGE, SUM_VARIANCE, SUM_ENTROPY
    ENTROPY, DIFFERENCE_VARIANCE, DIFFERENCE_ENTROPY, INFORMATION_1, INFORMATION_2
    DISSIMILARITY, ENERGY, MEAN, STD
    N_FEATURES

cdef struct Statistics:
    double second_moment, contrast, dissimilarity, homogeneity, sum_average, sum_variance
    double entropy, sum_entropy, difference_entropy, level_entropy


# With equal marginals, Var(i + j) and Var(i - j) give the variance and the covariance, and
# Haralick's HXY1 and HXY2 are both twice the entropy of the levels.
cdef inline double evaluate(int feature, const Statistics* s) noexcept nogil:
    cdef double spread = s.sum_variance + s.contrast
    cdef bint flat = spread == 0
    if feature == ASM:
        return s.second_moment
    elif feature == CONTRAST:
        return s.contrast
    elif feature == CORRELATION:
        return 1 if flat else (s.sum_variance - s.contrast) / spread
    elif feature == VARIANCE:
        return spread / 4
    elif feature == HOMOGENEITY:
        return s.homogeneity
    elif feature == SUM_AVERAGE:
        return s.sum_average
    elif feature == SUM_VARIANCE:
        return s.sum_variance
    elif feature == SUM_ENTROPY:
        return 0 if flat else max(s.sum_entropy, 0)
    elif feature == ENTROPY:
        return 0 if flat else s.entropy
    elif feature == DIFFERENCE_VARIANCE:
        return max(s.contrast - s.dissimilarity * s.dissimilarity, 0)
    elif feature == DIFFERENCE_ENTROPY:
        return 0 if flat else max(s.difference_entropy, 0)
    elif feature == INFORMATION_1:
        return 0 if flat else s.entropy / s.level_entropy - 2
    elif feature == INFORMATION_2:
        return 0 if flat else sqrt(max(1 - exp(2 * s.entropy - 4 * s.level_entropy), 0))
    elif feature == DISSIMILARITY:
        return s.dissimilarity
    elif feature == ENERGY:
        return sqrt(s.second_moment)
    elif feature == MEAN:
        return s.sum_average / 2
    else:
        return sqrt(spread / 4)
